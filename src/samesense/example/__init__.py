"""The bundled example: model-written and model-labelled questions to a fictional tax help desk."""
