"""The data that the stages exchange: scenes, frame states and captures, with transforms, lights and skinning."""
