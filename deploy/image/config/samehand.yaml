device:
  layer: rpi5

image:
  layer: image-rota
  name: samehand
  boot_part_size: 128M
  system_part_size: 3G
  data_part_size: 20G

layer:
  app: samehand
