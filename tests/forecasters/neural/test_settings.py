from forecasters.neural.settings import PipelineSettings


def test_model_settings_override_task_settings_key_by_key():
    task_settings = PipelineSettings(trend=True, y={"log": True, "fourier": 3})
    model_settings = PipelineSettings(log=False, y={"difference": 1})

    merged = PipelineSettings(**model_settings.merge_over(task_settings)).get_target_settings("y")

    assert (merged.trend, merged.log, merged.fourier, merged.difference) == (True, False, 3, 1)
