// Brick, paving, plate and stone are plain images and need no script.

textures/arena/sky
{
	qer_editorImage textures/arena/clouds.jpg
	surfaceparm sky
	surfaceparm noimpact
	surfaceparm nolightmap
	q3map_sun 1 0.82 0.6 105 205 42
	q3map_lightRGB 0.62 0.74 1
	q3map_skyLight 75 4
	skyParms - 512 -
	{
		map textures/arena/clouds.jpg
		tcMod scale 2 2
		tcMod scroll 0.01 0.004
	}
}

textures/arena/amber
{
	surfaceparm nolightmap
	surfaceparm nomarks
	q3map_surfaceLight 1400
	q3map_lightSubdivide 128
	{
		map textures/arena/amber.jpg
		rgbGen identityLighting
	}
}

textures/arena/cyan
{
	surfaceparm nolightmap
	surfaceparm nomarks
	q3map_surfaceLight 1400
	q3map_lightSubdivide 128
	{
		map textures/arena/cyan.jpg
		rgbGen identityLighting
	}
}

textures/arena/pad
{
	surfaceparm nodamage
	surfaceparm nolightmap
	q3map_surfaceLight 300
	{
		map textures/arena/pad.jpg
		rgbGen wave sin 0.8 0.2 0 1
	}
}

textures/arena/caulk
{
	qer_editorImage textures/arena/plate.jpg
	surfaceparm nodraw
	surfaceparm nolightmap
	surfaceparm nomarks
}

textures/arena/trigger
{
	qer_editorImage textures/arena/amber.jpg
	qer_trans 0.4
	surfaceparm nodraw
}
