"""What a net starts from: vectors, a pretrained model or a saved one."""
