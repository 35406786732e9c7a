"""Tests of a lift, and the intervals that come from inverting them."""
