"""Pretrained transformers: from the hub or a folder to plain files, and those files run without torch."""
