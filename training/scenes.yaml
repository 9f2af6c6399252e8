# What the learned dehazing methods are trained on. No built-in recipe or benchmark may use these seeds.

camera: {width: 640, height: 360}
weather:
  any: {visibility_m: 300} # only its airlight is used; training draws its own fog
sequences:
  - {name: downtown1, city: downtown, seed: 9001, hour: 9, sky: hazy, frames: 16, fps: 0.4}
  - {name: downtown2, city: downtown, seed: 9002, hour: 14, sky: overcast, frames: 16, fps: 0.4}
  - {name: residential1, city: residential, seed: 9003, hour: 11, sky: cloudy, frames: 16, fps: 0.4}
  - {name: residential2, city: residential, seed: 9004, hour: 16, sky: hazy, frames: 16, fps: 0.4}
  - {name: waterfront1, city: waterfront, seed: 9005, hour: 12.5, sky: hazy, frames: 16, fps: 0.4}
  - {name: waterfront2, city: waterfront, seed: 9006, hour: 8.5, sky: overcast, frames: 16, fps: 0.4}
