AllCops:
  NewCops: disable
  SuggestExtensions: false

# A run of assertions counts as complex, and a model says all in its name.
Metrics:
  Enabled: false
Style/Documentation:
  Enabled: false
