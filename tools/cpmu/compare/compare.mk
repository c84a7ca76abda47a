# SPDX-License-Identifier: GPL-2.0-only

CLI_SOURCES += $(wildcard cpmu/compare/*.c)
