world: {duration: 1}
