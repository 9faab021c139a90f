from django.db import migrations


class Migration(migrations.Migration):
    """The table stays, under the name by which the accounts app takes it over."""

    dependencies = [("datasets", "0001_initial")]

    operations = [
        migrations.AlterModelTable("ApiToken", "accounts_apitoken"),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("ApiToken")]),
    ]
