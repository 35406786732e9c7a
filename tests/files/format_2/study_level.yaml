treatment: x
outcome: y
equations: {x: normal(), y: x + normal()}
study: {level: 0.9}
