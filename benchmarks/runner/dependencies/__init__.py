"""Record the files and modules that a plug-in uses, and detect changes to them."""
