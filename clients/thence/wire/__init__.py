"""Python values to protobuf messages and back, for the client and the service alike."""
