# Each kind of weather, in light that suits it: fogtown generate examples/weather.yaml -o weather
# The presets set each sequence's sky, hour and surface. Sequences with one seed are the same drive.

sequences:
  - name: grey_day
    <<: &downtown {city: downtown, seed: 7, frames: 2, fps: 0.25}
    weather:
      banks: {preset: fog_banks}
      dust: {preset: dust}
      frida: {preset: frida_cloudy_uneven}
      closing_in: {visibility_over_time: [{time_s: 0, visibility_m: 600}, {time_s: 4, visibility_m: 60}]}
  - name: hazy_day
    <<: *downtown
    weather:
      haze: {preset: haze}
      smog: {preset: smog}
      foggy_cityscapes: {preset: foggy_cityscapes_dense}
  - name: sunrise
    <<: &residential {city: residential, seed: 201, frames: 2, fps: 0.2}
    weather:
      mist: {preset: sunlit_mist}
      ground_fog: {preset: ground_fog, sun_glow: 0.6}
  - name: rainy_day
    <<: *downtown
    weather:
      rain: {preset: rain}
      downpour: {preset: downpour}
  - name: snowy_day
    <<: *downtown
    weather:
      snow: {preset: snow}
      blizzard: {preset: blizzard}
  - name: dusk
    <<: *downtown
    weather:
      fog: {preset: dusk_fog}
  - name: wet_night
    <<: *downtown
    weather:
      fog: {preset: night_fog}
      rain: {preset: night_rain, windscreen_drops: 0.15}
  - name: snowy_night
    <<: *residential
    weather:
      fog: {preset: night_fog, visibility_m: 70}
      snow: {preset: night_snow}
