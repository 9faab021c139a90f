from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse, reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from replab_accounts import services as accounts
from replab_datasets.models import Role
from replab_datasets.services import membership, password_resets
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, posted, secret_to_show, show_secret

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class AccountForm(UserCreationForm):
    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.fields["username"].help_text = self.fields["password2"].help_text = ""
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."

    def save(self, commit: bool = True) -> User:
        """A new account is a guest's until it joins a dataset's team."""
        user = super().save(commit)
        accounts.set_guest(user, not user.is_superuser)
        return user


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


@never_cache
def account(request: Request) -> HttpResponse:
    form = TokenForm(posted(request))
    if form.is_valid():
        _, secret = accounts.create_api_token(request.user, form.cleaned_data["name"])
        show_secret(request, secret, "This is your new token.")
        return redirect("account")
    tokens = request.user.api_tokens.order_by("pk")
    context = {"form": form, "secret": secret_to_show(request), "tokens": tokens}
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: Request, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.api_tokens, pk=token_id)
    detail = "Scripts that use it stop working."
    if asking := ask_first(request, f"Revoke the token “{token}”?", button="Revoke", detail=detail):
        return asking
    token.delete()
    messages.success(request, "The token no longer works.")
    return redirect("account")


class ChangePassword(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "accounts/form.html"
    title = "Change your password"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed."


def show_reset_link(request: Request, person: User) -> None:
    token = password_resets.make_reset_token(request.user, person)
    link = request.build_absolute_uri(reverse("reset-password", args=[token]))
    show_secret(request, link, f"This link lets {person} choose a new password, within a day.")


@login_not_required
@never_cache
def reset_password(request: Request, token: str) -> HttpResponse:
    person = password_resets.person_to_reset(token)
    if person is None:
        return _spent_link(request)
    form = SetPasswordForm(person, posted(request))
    if form.is_valid():
        password_resets.reset_password(person, form.cleaned_data["new_password1"])
        login(request, person, PASSWORD_BACKEND)
        messages.success(request, f"The password is set, and you are signed in as {person}.")
        return redirect("dashboard")
    return render(request, "accounts/reset.html", {"form": form, "person": person})


sign_in = auth_views.LoginView.as_view(
    template_name="accounts/sign_in.html", extra_context={"has_accounts": User.objects.exists}
)

urlpatterns = [
    path("setup/<slug:token>/", setup, name="setup"),
    path("join/<slug:secret>/", join, name="join"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", auth_views.LogoutView.as_view(), name="sign-out"),
    path("reset/<token>/", reset_password, name="reset-password"),
    path("account/", account, name="account"),
    path("account/password/", ChangePassword.as_view(), name="change-password"),
    path("account/tokens/<id:token_id>/revoke/", revoke_token, name="revoke-token"),
]
