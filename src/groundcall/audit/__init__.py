"""Findings from logs of tool calls."""

from groundcall.audit.conversation import Conversation
from groundcall.audit.findings import Finding
from groundcall.audit.logs import BadLine, read_logs
from groundcall.audit.report import Report, audit

__all__ = ["BadLine", "Conversation", "Finding", "Report", "audit", "read_logs"]
