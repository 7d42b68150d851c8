self_review: false
