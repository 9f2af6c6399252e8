# A dozen frames of a drive through a city, each in three levels of fog.
# Every key has a default, so any line can be removed. `fogtown schema` describes all the keys.

seed: 7 # determines the streets, buildings, vehicles, people and traffic
quality: standard # draft | standard | reference

# 1280x720 with an 80 degree view by default. Other ways to set it:
#   {width: 640, height: 360, fov_deg: 60}
#   {width: 1920, height: 1080, fx: 1400, fy: 1400, cx: 959.5, cy: 500}
#   {preset: kitti}
camera: {}

# A camera model is off by default. Its presets are dashcam, automotive and cctv:
# effects: {preset: dashcam}

# Also: semantic, instance, objects, flow, drivable, normals, stereo.
outputs: [rgb, depth, sky]

sequences:
  - name: morning # its directory
    city: downtown # downtown | residential | waterfront
    # region: europe # japan (the default) | europe | usa
    # season: autumn # spring | summer (the default) | autumn | winter
    frames: 12
    fps: 2
    trajectory: drive # drive | walk | stills | orbit | follow | {file: poses.txt} | {keyframes: [...]}
    hour: 10.5
    sky: hazy # hazy | clear | cloudy | overcast

# Each name is one condition of every frame. `fogtown weather` can add more later, without rendering again.
weather:
  low: {visibility_m: 600}
  medium: {visibility_m: 300}
  high: {visibility_m: 150}
