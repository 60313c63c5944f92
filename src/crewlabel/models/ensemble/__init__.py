"""The paper's model, a kernel machine per labeler, and the parts of its baselines."""
