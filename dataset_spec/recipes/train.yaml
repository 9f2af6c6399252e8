# Training data for models that must work on real photographs: 600 independent stills from 50 cities, each with its own
# region, season, light, camera and weather. For more, raise `count`: --set sequences.train.draw.count=500

seed: 0
camera: {width: 640, height: 360}
outputs: [semantic, instance, objects]

sequences:
  - name: train
    frames: 12
    fps: 1
    trajectory: stills
    draw:
      count: 50
      city: [downtown, downtown, downtown, downtown, downtown, residential, residential, residential, residential, waterfront]
      region: [europe, europe, europe, europe, europe, europe, europe, usa, usa, japan]
      season: [spring, summer, summer, autumn, winter]
      hour: [7.3, 16.7]
      effects: [dashcam, dashcam, dashcam, dashcam, automotive]
      fov_deg: [42, 75]
      mount: {height_m: [1.15, 1.8], pitch_deg: [-3, 4]}
      vehicles: [0.7, 1.6]
      pedestrians: [0.25, 0.8]
      riders: [3, 7]
      # Every frame also has its clear image. Dense fog goes with a sky that casts no shadows.
      weather:
        - &sunny {sky: clear, conditions: {haze: {preset: haze, visibility_range_m: [1500, 8000]}}}
        - *sunny
        - *sunny
        - *sunny
        - *sunny
        - &cloudy {sky: cloudy, conditions: {haze: {preset: haze, visibility_range_m: [1000, 6000]}}}
        - *cloudy
        - *cloudy
        - *cloudy
        - &hazy {sky: hazy, conditions: {mist: {visibility_range_m: [300, 1500], layer_height_m: 80, sun_glow: 0.5}}}
        - *hazy
        - &foggy {sky: overcast, conditions: {fog: {preset: fog_banks, visibility_range_m: [80, 400]}}}
        - *foggy
        - &grey {sky: overcast, conditions: {mist: {visibility_range_m: [400, 2000]}}}
        - *grey
        - {sky: overcast, surface: wet, conditions: {fog: {visibility_range_m: [60, 400], airlight_variation: 0.2}}}
        - {sky: hazy, conditions: {dust: {preset: dust, visibility_range_m: [100, 500]}}}
        - {conditions: {rain: {preset: rain, windscreen_drops: 0.1}}}
        - {season: winter, conditions: {snow: {preset: snow}}}
        - {sky: overcast, hour: 18.6, conditions: {fog: {preset: dusk_fog, visibility_range_m: [200, 1000]}}}
