"""Validity, uniqueness and novelty of generated graphs."""

from graphgauge.validity.isomorphism import Certificates, certify, isomorphism_classes
from graphgauge.validity.kinds import VALIDITY_KINDS, Validity, check_validity, is_valid
from graphgauge.validity.sbm import SBM, BlockFits
from graphgauge.validity.shares import VUN, binomial_interval, tally, vun

__all__ = [
    "SBM",
    "VALIDITY_KINDS",
    "VUN",
    "BlockFits",
    "Certificates",
    "Validity",
    "binomial_interval",
    "certify",
    "check_validity",
    "is_valid",
    "isomorphism_classes",
    "tally",
    "vun",
]
