# 2,010 frames: five seeds of each city, with depth, sky masks and the three default levels of fog.
# One frame a second keeps neighbouring frames different.

sequences:
  - {name: downtown1, city: downtown, seed: 101, hour: 8, sky: hazy, frames: 134, fps: 1}
  - {name: downtown2, city: downtown, seed: 102, hour: 10.5, sky: overcast, frames: 134, fps: 1}
  - {name: downtown3, city: downtown, seed: 103, hour: 13, sky: hazy, frames: 134, fps: 1}
  - {name: downtown4, city: downtown, seed: 104, hour: 15.5, sky: cloudy, frames: 134, fps: 1}
  - {name: downtown5, city: downtown, seed: 105, hour: 9, sky: hazy, frames: 134, fps: 1}
  - {name: residential1, city: residential, seed: 201, hour: 15.5, sky: overcast, frames: 134, fps: 1}
  - {name: residential2, city: residential, seed: 202, hour: 9, sky: hazy, frames: 134, fps: 1}
  - {name: residential3, city: residential, seed: 203, hour: 12, sky: cloudy, frames: 134, fps: 1}
  - {name: residential4, city: residential, seed: 204, hour: 14.5, sky: hazy, frames: 134, fps: 1}
  - {name: residential5, city: residential, seed: 205, hour: 16.5, sky: hazy, frames: 134, fps: 1}
  - {name: waterfront1, city: waterfront, seed: 301, hour: 14.5, sky: hazy, frames: 134, fps: 1}
  - {name: waterfront2, city: waterfront, seed: 302, hour: 16.5, sky: cloudy, frames: 134, fps: 1}
  - {name: waterfront3, city: waterfront, seed: 303, hour: 8, sky: hazy, frames: 134, fps: 1}
  - {name: waterfront4, city: waterfront, seed: 304, hour: 10.5, sky: hazy, frames: 134, fps: 1}
  - {name: waterfront5, city: waterfront, seed: 305, hour: 13, sky: overcast, frames: 134, fps: 1}
