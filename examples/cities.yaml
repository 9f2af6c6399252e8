# Each city in each region: fogtown generate examples/cities.yaml -o cities

effects: {preset: automotive, exposure_ev: 0.2, windscreen: 0, blur: 0.1, saturation: 1.1}
weather:
  high: {visibility_m: 150}

sequences:
  - {name: europe_downtown, region: europe, city: downtown, seed: 7, sky: cloudy, hour: 14, frames: 2, fps: 0.25}
  - {name: europe_residential, region: europe, city: residential, season: winter, seed: 3, sky: clear, hour: 12, frames: 2, fps: 0.25}
  - {name: europe_waterfront, region: europe, city: waterfront, season: spring, seed: 12, sky: hazy, frames: 2, fps: 0.25}
  - {name: usa_residential, region: usa, city: residential, season: autumn, seed: 201, sky: clear, hour: 13, frames: 2, fps: 0.25}
  - {name: usa_downtown, region: usa, city: downtown, seed: 3, sky: clear, hour: 15, frames: 2, fps: 0.25}
  - {name: usa_waterfront, region: usa, city: waterfront, seed: 5, sky: cloudy, hour: 13, frames: 2, fps: 0.25}
  - {name: japan_downtown, city: downtown, seed: 7, sky: hazy, frames: 2, fps: 0.25}
  - {name: japan_residential, city: residential, seed: 201, sky: cloudy, hour: 10, frames: 2, fps: 0.25}
  - {name: japan_waterfront, city: waterfront, seed: 3, sky: clear, hour: 17, frames: 2, fps: 0.25}
