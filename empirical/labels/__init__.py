"""Head labels as tested hypotheses. `api.label_heads` tests those of `catalogue`."""
