from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse_lazy
from django.views.decorators.http import require_POST

from replab_accounts import services as accounts
from replab_datasets.models import Role
from replab_datasets.services import membership
from replab_frontend.pages import Request, posted

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class AccountForm(UserCreationForm):
    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.fields["username"].help_text = self.fields["password2"].help_text = ""
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, label="What is it for?")


def _spent_link(request: Request) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=404)


@login_not_required
@transaction.atomic
def setup(request: Request, token: str) -> HttpResponse:
    if not accounts.is_setup_token(token):
        return _spent_link(request)
    form = AccountForm(posted(request))
    if form.is_valid():
        form.instance.is_superuser = True
        login(request, form.save(), PASSWORD_BACKEND)
        return redirect("dashboard")
    return render(request, "accounts/form.html", {"form": form, "title": "Create the owner's account"})


@login_not_required
@transaction.atomic
def join(request: Request, secret: str) -> HttpResponse:
    invitation = membership.find_invitation(secret)
    if invitation is None:
        return _spent_link(request)
    form = None if request.user.is_authenticated else AccountForm(posted(request))
    if request.method == "POST" and (form is None or form.is_valid()):
        user = form.save() if form else request.user
        membership.accept_invitation(invitation, user)
        if form:
            login(request, user, PASSWORD_BACKEND)
        if invitation.role == Role.ENTRANT:
            return redirect("dashboard")
        return redirect("clips", invitation.dataset_id)
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


def account(request: Request) -> HttpResponse:
    form, secret = TokenForm(posted(request)), ""
    if form.is_valid():
        form, secret = TokenForm(), accounts.create_api_token(request.user, form.cleaned_data["name"])[1]
    tokens = request.user.api_tokens.order_by("pk")
    return render(request, "accounts/account.html", {"form": form, "secret": secret, "tokens": tokens})


@require_POST
def revoke_token(request: Request, token_id: int) -> HttpResponse:
    get_object_or_404(request.user.api_tokens, pk=token_id).delete()
    messages.success(request, "The token no longer works.")
    return redirect("account")


class ChangePassword(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "accounts/form.html"
    title = "Change your password"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed."


reset_password = auth_views.PasswordResetConfirmView.as_view(
    template_name="accounts/reset.html",
    post_reset_login=True,
    post_reset_login_backend=PASSWORD_BACKEND,
    success_url=reverse_lazy("dashboard"),
)
sign_in = auth_views.LoginView.as_view(
    template_name="accounts/sign_in.html", extra_context={"has_accounts": User.objects.exists}
)

urlpatterns = [
    path("setup/<slug:token>/", setup, name="setup"),
    path("join/<slug:secret>/", join, name="join"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", auth_views.LogoutView.as_view(), name="sign-out"),
    path("reset/<uidb64>/<token>/", reset_password, name="reset-password"),
    path("account/", account, name="account"),
    path("account/password/", ChangePassword.as_view(), name="change-password"),
    path("account/tokens/<id:token_id>/revoke/", revoke_token, name="revoke-token"),
]
