"""Vehicles and pedestrians: simulated by SUMO or placed by the recipe, and converted into smooth tracks."""
