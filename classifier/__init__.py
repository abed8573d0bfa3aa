from classifier.released import finder

finder.install()
