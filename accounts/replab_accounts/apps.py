from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "replab_accounts"
    label = "accounts"
