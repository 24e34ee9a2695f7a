description: An inextensible cloth of 100 x 100 particles swings from one edge. Quality is the greatest stretch from the middle pin to the hem
world: {dt: 1/60, ticks: 180}
soft_bodies:
  - name: sheet
    mesh: {type: cloth, size: 9.9, resolution: 100}
    mass: 20
    pin: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
          20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39,
          40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59,
          60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79,
          80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99]
expect:
  - {value: "distance(sheet[50], sheet[9950]) / 9.9 - 1", over: max, below: 0.005}
