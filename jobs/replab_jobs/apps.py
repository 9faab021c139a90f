from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "replab_jobs"
    label = "jobs"
