from annotator.api import assistance, teams, work

urlpatterns = [*work.urlpatterns, *assistance.urlpatterns, *teams.urlpatterns]
