# Lesson:
# Only loyalty members are in the data, and people join because of ads or because they already buy a lot.
# Among members, many ads then signal a light buyer; controlling for past spend repairs that.
name: Selection
treatment: ads_seen
outcome: spend
selected: [member]
edges:
  - ads_seen, past_spend -> member
  - ads_seen, past_spend -> spend
