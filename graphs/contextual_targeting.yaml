# Lesson:
# Contextual ads are bought by big brands, on premium sites, for keen viewers, who all finish more ads anyway.
# Compare contextual impressions with look-alikes on user, advertiser and publisher.
name: Contextual targeting
treatment: contextual
outcome: completed
edges:
  - age, mobile -> viewing_hours
  - age, mobile, viewing_hours -> contextual, completed, skipped     # the user
  - brand_size, vertical -> contextual, completed, skipped           # the advertiser
  - brand_size -> premium_site
  - premium_site -> contextual, completed, skipped                   # the publisher
  - contextual -> completed, skipped
  - completed -> skipped
