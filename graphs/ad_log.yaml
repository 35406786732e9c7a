# Lesson:
# Ads are won on the publishers whose readers buy anyway, so click-through and conversion rates flatter them.
# Control for the publisher, though it has 100,000 labels. A click comes after the ad, and is no control.
name: Ad log
treatment: exposed
outcome: conversion
nodes:
  publisher: {type: category}
edges:
  - publisher, device -> exposed, click, conversion
  - exposed -> click, conversion
