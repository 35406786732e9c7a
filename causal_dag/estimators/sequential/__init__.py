"""G-methods: the effects of treatments that follow one another, and natural and controlled effects."""
