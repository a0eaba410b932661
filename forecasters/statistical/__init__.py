"""Statistical forecasters. Each fits one model per series and target."""
