# The flow baseline: five pairs of frames from each city of dehazing.yaml, at the default 10 frames a second.

outputs: [flow]
sequences:
  - {name: downtown1, city: downtown, seed: 101, hour: 8, sky: hazy, frames: 6}
  - {name: downtown2, city: downtown, seed: 102, hour: 10.5, sky: overcast, frames: 6}
  - {name: residential2, city: residential, seed: 202, hour: 9, sky: hazy, frames: 6}
  - {name: residential3, city: residential, seed: 203, hour: 12, sky: cloudy, frames: 6}
  - {name: waterfront1, city: waterfront, seed: 301, hour: 14.5, sky: hazy, frames: 6}
  - {name: waterfront5, city: waterfront, seed: 305, hour: 13, sky: overcast, frames: 6}
