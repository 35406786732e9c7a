# Lesson:
# Last quarter's brand survey reflects both marketing ambition and word of mouth, neither of them measured.
# It comes before the spend and still is a bad control: it joins the two into a biasing path.
name: M-bias
treatment: sponsorship
outcome: sales
latent: [marketing_ambition, word_of_mouth]
edges:
  - marketing_ambition -> sponsorship, brand_survey
  - word_of_mouth -> brand_survey, sales
  - sponsorship -> sales
nodes:
  marketing_ambition: {position: [0, 0]}
  word_of_mouth: {position: [4, 0]}
  brand_survey: {position: [2, 1]}
  sponsorship: {position: [0, 2]}
  sales: {position: [4, 2]}
