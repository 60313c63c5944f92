"""The use cases of a project, by subject. They read snapshots, and leave making them to `crewlabel.worker`."""
