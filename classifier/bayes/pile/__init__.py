"""Getting far on few labels, by the pile of unlabelled texts and a line that describes each label."""
