"""`settings`."""

from crewlabel.cli.options import Careless, FalseAlarm, Folder, MinAccuracy, given


def settings(
    folder: Folder, careless: Careless = None, false_alarm: FalseAlarm = None, min_accuracy: MinAccuracy = None
) -> None:
    """Change the settings that are given, and show them all. It works while people label."""
    from crewlabel.project.configuring import change_policy
    from crewlabel.project.folder import Project

    with Project(folder) as project:
        policy = change_policy(project, **given(careless=careless, false_alarm=false_alarm, min_accuracy=min_accuracy))
        least = policy.least_accuracy(len(project.questions[0].classes))
    print(f"careless      {policy.careless}\nfalse-alarm   {policy.false_alarm:g}\nmin-accuracy  {least:.3g}")
