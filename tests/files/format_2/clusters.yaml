clusters: {school: [2, 3], class: 4}
nodes:
  score: {missing_if: absent, position: [1, 0]}
equations:
  absent: bernoulli(0.1)
  score: per(school, normal()) + normal()
