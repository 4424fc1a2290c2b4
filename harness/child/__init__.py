"""The child process: its main loop, and the answers to the requests of `model.wire`."""
