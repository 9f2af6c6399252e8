"""Place a person on the road ahead, and print their contrast in fog. Nothing is written to disk."""

from pycontrol import Simulation

with Simulation("downtown", outputs=["objects"], traffic={"vehicles": 0, "pedestrians": 0}) as simulation:
    eye, ahead = simulation.world_from_camera[:3, 3], simulation.world_from_camera[:3, 2]
    simulation.set_camera(eye, look_at=eye + ahead)
    simulation.place("pedestrian", (eye + 12 * ahead)[:2], animation="jump")
    simulation.step(0.5)
    shot = simulation.capture()

person = next(record for record in shot.objects if record.label.name == "PERSON")
fog = shot.fog(visibility_m=40)
print(f"image {fog.image.shape}, person in {person.box_2d}, {person.distance_m:.1f} m away")
print(f"contrast left at 40 m visibility: {fog.contrast(person):.2f}")
