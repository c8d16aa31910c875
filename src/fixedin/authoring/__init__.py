"""Files that the lab writes for people to edit or forward: labs, cases, exports."""
