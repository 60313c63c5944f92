"""What programs that follow a project need: webhooks, and the labels that have changed."""
