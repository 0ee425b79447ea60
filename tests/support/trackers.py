"""Reads back what was logged, with each tracker's own reader."""


def tensorboard_events(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    return EventAccumulator(str(folder)).Reload()


def tensorboard_curve(folder, key):
    return [(event.step, event.value) for event in tensorboard_events(folder).Scalars(key)]


def mlflow_runs(experiment="Default"):
    import mlflow

    client = mlflow.MlflowClient()
    found = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    return {run.info.run_name: run for run in found}


def mlflow_curve(run, key):
    import mlflow

    history = mlflow.MlflowClient().get_metric_history(run.info.run_id, key)
    return [(metric.step, metric.value) for metric in history]
