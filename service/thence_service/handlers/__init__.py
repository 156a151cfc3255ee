"""What workers do with requests: a module for each proto file, and in it a function for each method.

A handler turns a message into an engine's arguments, and the engine's answer into a message.
"""
