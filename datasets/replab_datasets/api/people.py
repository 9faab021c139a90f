from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import dataset_for
from replab_datasets.models import Member, Role
from replab_datasets.services import membership


class MemberSerializer(serializers.ModelSerializer):
    user = serializers.CharField(read_only=True)

    class Meta:
        model = Member
        fields = ["id", "user", "role"]


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices)
    link = serializers.URLField(read_only=True)


class Members(Endpoint):
    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        members = dataset_for(request.user, dataset_id).members.select_related("user")
        return self.paged(members.order_by("pk"), MemberSerializer)


class OneMember(Endpoint):
    serializer_class = MemberSerializer

    def member_for(self, dataset_id: int, member_id: int) -> Member:
        return get_object_or_404(dataset_for(self.user, dataset_id, Role.OWNER).members, pk=member_id)

    def put(self, request: Request, dataset_id: int, member_id: int) -> Response:
        member = self.member_for(dataset_id, member_id)
        membership.set_role(member, Role(self.checked(MemberSerializer)["role"]))
        return Response(MemberSerializer(member).data)

    def delete(self, request: Request, dataset_id: int, member_id: int) -> Response:
        membership.set_role(self.member_for(dataset_id, member_id), None)
        return Response(status=204)


class Invitations(Endpoint):
    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """A link that lets one person join, for a week."""
        dataset = dataset_for(request.user, dataset_id, Role.OWNER)
        role = Role(self.checked(InvitationSerializer)["role"])
        secret = membership.invite(dataset, role, by=self.user)
        link = request.build_absolute_uri(reverse("join", args=[secret]))
        return Response({"role": role, "link": link}, status=201)


urlpatterns = [
    path("datasets/<id:dataset_id>/members/", Members.as_view(), name="api-members"),
    path("datasets/<id:dataset_id>/members/<id:member_id>/", OneMember.as_view(), name="api-member"),
    path("datasets/<id:dataset_id>/invitations/", Invitations.as_view(), name="api-invitations"),
]
