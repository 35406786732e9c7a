start: {stock: 100}
equations:
  stock: 0.5 * stock[t-1]
