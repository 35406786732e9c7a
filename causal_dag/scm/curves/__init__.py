"""Carry-over and saturation curves, each with its formula and default prior.

A channel's response is ``saturation(adstock(spend))`` (Jin, Wang, Sun, Chan and Koehler 2017, "Bayesian
Methods for Media Mix Modeling with Carryover and Shape Effects").
"""
